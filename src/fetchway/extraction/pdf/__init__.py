"""PDFs as Markdown.

liteparse finds the layout. Alone it loses words on some pages and turns prose into tables, so each page is
checked against PDFium's letters. unpdf was passed over because it has no wheel for Linux on ARM.
"""
