"""*Batches*: functions that do one thing to many inputs, one input in each vector lane where that is faster."""
