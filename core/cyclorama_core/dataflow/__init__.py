"""The dataflow graph: sources, processors and bindings."""
