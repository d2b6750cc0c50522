"""The recorder from the shell: recording, marking, replaying and exporting."""
