"""What the graph stores: sources, passages, entities, facts and slots."""
