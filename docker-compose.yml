# The same Neo4j that knowhen runs by itself, for those who prefer a container. See docs/configuration.md.
services:
  neo4j:
    image: neo4j:5.26.30
    restart: unless-stopped
    stop_grace_period: 2m
    ports:
      - "127.0.0.1:7474:7474"
      - "127.0.0.1:7687:7687"
    environment:
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to a password of at least 8 characters}"
      NEO4J_server_bolt_advertised__address: "127.0.0.1:7687"
      NEO4J_server_memory_heap_max__size: 1024m
      NEO4J_server_memory_pagecache_size: 512m
      NEO4J_db_checkpoint_interval_time: 30s
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_dbms_security_http__static__content__security__policy__header: >-
        default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none';
        connect-src 'self' ws://127.0.0.1:7687 ws://localhost:7687
    volumes:
      - data:/data

volumes:
  data:
