"""Lab Streaming Layer, by which the lab's tracking and events join EEG and the like on one clock."""
