"""DOCX, XLSX and PPTX, through the libraries of the extra `office`."""
