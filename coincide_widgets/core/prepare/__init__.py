"""The one preparation step behind `Study`. Each part appends what it did to a list of notes."""
