"""Fitting, calibrating and measuring rankers on labelled posts."""
