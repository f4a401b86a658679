"""Users' Python code in a query: the function as data, and the operators that run it in the workers.

The planner imports only `function`; the other modules load Arrow, and are imported when a query needs them.
"""
