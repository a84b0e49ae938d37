/* The binary's half of dist/flame, the shell script that picks it.
 *
 * Shells drop variables with odd names (exported functions among them) and add PWD, SHLVL and _,
 * yet the profiled command must get the caller's environment. The kernel shows the original in
 * /proc/PID/environ, but only until exec, even to a descriptor opened earlier. So the script forks
 * an idle copy of itself and puts `--environment-of-child PID` before the caller's arguments. */
#ifndef FLAME_CLI_LAUNCHER_H
#define FLAME_CLI_LAUNCHER_H

/* If the arguments start that way: takes over the child's environment, ends the child and removes
 * the two words. Without a usable /proc the environment stays as the shell left it. */
void launcher_restore(int *argc, char ***argv);

#endif
