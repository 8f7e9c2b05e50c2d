"""Retell AI."""
