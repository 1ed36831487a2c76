"""Where the wheel's code runs: the sandbox, its fork server and the emulator."""
