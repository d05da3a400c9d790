"""Failures as reports."""
