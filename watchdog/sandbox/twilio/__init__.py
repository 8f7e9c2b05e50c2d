"""Twilio's REST APIs. Their paths do not overlap, so one server stands in for every host."""
