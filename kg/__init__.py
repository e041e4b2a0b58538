"""The graph: records, beliefs, retrieval, gap queries and the managed server."""
