"""The share of a model's own test molecules that are not `ok`, and why.

python examples/benchmarks/domain.py MODEL DATA...
"""

import re
import sys
from collections import Counter

import specml
from specml.models.scores import held_out

name, *files = sys.argv[1:]
model = specml.load(name)
rows = []
for file in files:
    prediction = model.predict(held_out(model, specml.read(file, skip_bad=True), "test"))
    rows += zip(prediction.status, prediction.messages, strict=True)
flagged = [message for status, message in rows if status != "ok"]
print(f"{name}: {len(flagged)} of {len(rows)} rows, {len(flagged) / len(rows):.1%}")
for reason, count in Counter(re.sub(r"\d+", "N", text)[:32] for text in flagged).most_common():
    print(f"  {count:4} {reason}")
