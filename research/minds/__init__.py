"""Minds read, compare, plan and write. They decide nothing about belief."""
