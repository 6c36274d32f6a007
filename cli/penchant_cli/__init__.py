"""The `penchant` command. It wires the other packages together and imports them only when a command runs."""
