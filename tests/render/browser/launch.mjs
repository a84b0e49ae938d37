// Starts Chromium or Firefox as the system has it, with nothing that uses the network.
import playwright from "playwright-core";

const OFFLINE_CHROMIUM = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

const OFFLINE_FIREFOX = {
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.proxy.type": 0,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "app.normandy.enabled": false,
  "browser.region.update.enabled": false,
  "browser.region.network.url": "",
  "dom.push.connection.enabled": false,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.server": "data:,",
  // Spare processes only cost time here.
  "dom.ipc.processPrelaunch.enabled": false,
};

export async function launch(executablePath) {
  const isFirefox = /firefox[^/]*$/.test(executablePath);
  // Playwright's own Firefox is patched. A stock one is driven through WebDriver BiDi.
  const browser = isFirefox
    ? await playwright._bidiFirefox.launch({
        executablePath,
        firefoxUserPrefs: OFFLINE_FIREFOX,
        env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
      })
    : await playwright.chromium.launch({ executablePath, args: OFFLINE_CHROMIUM });
  return { browser, isFirefox };
}
