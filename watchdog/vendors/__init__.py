"""Each vendor's API and exports, turned into our types. Vendors' words stop here."""
