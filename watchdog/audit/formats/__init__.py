"""An audit report for people, for programs and for code hosts."""
