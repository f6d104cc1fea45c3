"""DOCX, PPTX and XLSX: zip files of XML parts (ECMA-376), transitional or strict."""
