import io
import math

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq


def rows(file):
    """Return the user, item, value and time of each row of an `EventFile`."""
    table, events = file.table, file.table.events
    times = [math.nan] * len(events) if events.times is None else events.times.tolist()
    return [
        (table.user_ids[user], table.item_ids[item], value, None if math.isnan(time) else time)
        for user, item, value, time in zip(events.users, events.items, events.values.tolist(), times, strict=True)
    ]


def parquet(columns, **options):
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content, **options)
    return content.getvalue()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    book.save(content)
    return content.getvalue()
