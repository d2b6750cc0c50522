"""The bridge to other simulators, by DIS (IEEE 1278.1)."""
