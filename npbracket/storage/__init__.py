"""Opening files, atomic writes, versioned artifacts and the stage cache."""
