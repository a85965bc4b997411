"""Finds copies of pictures and recordings. Pillow, NumPy and soundfile are loaded only once one is searched."""
