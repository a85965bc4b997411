"""Brings one repository under guard, and says whether the guard is on."""
