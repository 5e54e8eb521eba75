"""The search that makes levels: problems, goals and batches; proposals, costs and the accept rule; stages."""
