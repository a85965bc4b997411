"""Works out the files that guard one repository."""
