"""Writes the files in this folder, with pandas, pyarrow and NumPy."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

frame = pd.DataFrame({"x": [1.5, -2.0, 3.0], "label": ["a", "b", "a"]}, index=[7, 8, 20])
frame.to_parquet("index.parquet")
frame.rename_axis("cell").to_parquet("named-index.parquet")

columns = {
    "half": pa.array(np.array([1.5, -0.25], np.float16)),
    "narrow": pa.array([Decimal("40.5"), Decimal("-0.5")], pa.decimal128(5, 1)),
    "wide": pa.array([Decimal("40.25"), Decimal("-1.75")], pa.decimal128(30, 2)),
    "unsigned": pa.array([4_000_000_000, 1], pa.uint32()),
    "flag": [True, False],
    "list": [[1.0, 2.0], [3.0, 4.0]],
    "struct": [{"u": 5, "v": 6}, {"u": 7, "v": 8}],
    "label": ["a", "b"],
}
pq.write_table(pa.table(columns), "types.parquet", store_decimal_as_integer=True, store_schema=False)
pq.write_table(pa.table({"list": [[1.0, 2.0], [3.0]], "label": [0, 1]}), "ragged.parquet", store_schema=False)

with open("version3.npy", "wb") as file:
    np.lib.format.write_array(file, np.array([[1, 2, 3], [4, 5, 6]], np.int16), version=(3, 0))
