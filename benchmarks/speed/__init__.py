"""Times every feature through every interface, each beside a peer in the same run.

    python -m benchmarks.speed features DEBIAN [--only TEXT] [--through INTERFACE]
    python -m benchmarks.speed pages PAGES [--mcp-peer ENVIRONMENT/bin/mcp-server-fetch]
    python -m benchmarks.speed dashboard [--stores EMPTY_STORE EMPTY_STORE]

DEBIAN is a folder into which `dpkg -x` has unpacked debian-policy, iso-codes, r-cran-officer,
r-cran-openxlsx, r-cran-readxl, r-doc-pdf and sqlite3-doc.
PAGES is a folder of real pages, as html/ID.html.gz.
"""
