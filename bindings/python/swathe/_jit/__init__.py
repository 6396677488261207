"""Teaches Numba the types that rules are given. Only rules import it."""
