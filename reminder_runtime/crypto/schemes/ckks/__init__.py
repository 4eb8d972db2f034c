"""CKKS on Microsoft SEAL, through `tenseal.sealapi`.

`ring` fixes the parameters and `wire` moves SEAL's objects to and from bytes. `layout` places an update
in polynomials. A site adds them to `zeros`, which a `stock` may hold ready. `keys` is the keyholder's side,
`sketch` and `evaluator` are the aggregator's, and `scheme` ties them together.
"""
