"""A client's World: its entities, their lives, lists and fields."""
