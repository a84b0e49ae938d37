-- lua words.lua ROUNDS: builds, sorts and rewrites strings, which keeps the collector busy.
for _ = 1, tonumber(arg[1]) do
  local items = {}
  for i = 1, 5000 do
    items[i] = "item " .. (i * 7919 % 10007)
  end
  table.sort(items, function(a, b) return a < b end)
  table.concat(items, " "):gsub("(%a+) (%d+)", "%2 %1")
end
