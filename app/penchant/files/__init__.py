"""Users' files, in and out.

Each format is cut into blocks of rows (`sheet`), the table and its columns are found among those (`start`,
`layout`), and only then are the cells given a meaning (`events`, `descriptions`).
"""
