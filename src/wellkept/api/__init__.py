"""The Python API, and the client beneath it through which every edge reaches a store."""
