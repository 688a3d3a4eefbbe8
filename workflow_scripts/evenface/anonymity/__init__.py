"""The key `report.anonymise`: no name, path or face in what is meant to be passed on."""
