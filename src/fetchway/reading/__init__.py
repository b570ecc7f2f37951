"""Pure views of a document: slices, outline, sections and passages. No I/O and no clock."""
