# Every target sets up what it needs in .venv. Only Python 3.11+ and make are assumed.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: differential coverage demo test test-services test-cluster lint format bench bench-remote bench-cluster
.PHONY: approx-intervals bench-approx bench-functions bench-search bench-shapes bench-r soak
.PHONY: test-staged faults node-kills stream-faults exactness test-compiled compiled-share exchange bench-ui

demo: $(READY)
	$(BIN)/pyrite submit examples/demo.py

test: $(READY)
	$(BIN)/pytest -q -n 2 --dist loadfile --ignore tests/services --ignore tests/cluster

# The tests that need real Ray nodes, and the RDD tests on them.
test-cluster: $(READY)
	PYRITE_MASTER='local-cluster[2,1,2048]' tools/loopback-only $(BIN)/pytest -q tests/streaming/test_queries.py tests/dstreams/test_properties.py tests/rdd tests/cluster

# The SQL tests with every query cut into stages, however small, and no Ray.
test-staged: $(READY)
	PYRITE_STAGED=always $(BIN)/pytest -q -n 2 --dist loadfile tests/sql tests/streaming/test_cases.py

# The tests that need a server. For example: make test-services ONLY=s3
test-services: $(READY)
	tests/services/install.sh
	tools/loopback-only $(BIN)/pytest -q -n 2 --dist loadfile tests/services -k '$(ONLY)'

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# For example: make bench FILTER=tpch SKIP=spark
bench: $(READY)
	$(BIN)/python -m bench '$(FILTER)' --skip '$(SKIP)' --reuse '$(REUSE)'

# Approximate queries beside the exact ones, on TPC-H. For example: make bench-approx SCALE=10
bench-approx: $(READY)
	$(BIN)/python -m bench.approx $(or $(SCALE),1)

# Eight threads, 10,000 queries, 200 sessions, and TPC-H SF10 in 2 GB. For example: make soak ONLY=threads
soak: $(READY)
	for part in $(or $(ONLY),threads queries sessions budget); do tools/loopback-only $(BIN)/python -m bench.soak $$part || exit; done

# Every function over a million rows. For example: make bench-functions FILTER=regexp SKIP=sail
bench-functions: $(READY)
	tools/loopback-only $(BIN)/python -m bench.functions '$(FILTER)' --skip '$(SKIP)'

# How the time of each DataFrame operation grows with its input. For example: make bench-shapes FILTER=^wide/
bench-shapes: $(READY)
	$(BIN)/python -m bench.shapes '$(FILTER)'

bench-search: $(READY)
	$(BIN)/python -m bench.model_search $(or $(COUNT),8)

bench-ui: $(READY)
	PYTHONPATH=tests/support tools/loopback-only $(BIN)/python -m bench.web_ui

# SparkR shares the R of the service tests. It runs on the Spark of the other benchmarks.
bench-r: $(READY)
	tests/services/install.sh
	micromamba create --quiet --yes --override-channels --channel conda-forge --no-deps --prefix $(CURDIR)/.bench/envs/sparkr r-sparkr=4.1.0
	$(BIN)/python -m bench ^start --skip sail --prepare
	tools/loopback-only $(BIN)/python -m bench.sparkr

bench-remote: $(READY)
	tests/services/install.sh
	PYTHONPATH=tests/support tools/loopback-only $(BIN)/python -m bench.remote

bench-cluster: $(READY)
	$(BIN)/python -m bench '^cluster.*$(FILTER)' --skip '$(SKIP)' --prepare
	tools/loopback-only $(BIN)/python -m bench '^cluster.*$(FILTER)' --skip '$(SKIP)' --reuse '$(REUSE)'

# Random queries on Pyrite and on real Spark, which needs Java. For example: make differential SEED=1000 COUNT=50
differential: $(READY)
	PYTHONPATH=. $(BIN)/python tests/support/differential.py --seed $(or $(SEED),0) --count $(or $(COUNT),200)

# Files that Pyrite and real Spark write for each other. For example: make exchange FILTER=orc/
exchange: $(READY)
	PYTHONPATH=. $(BIN)/python tests/support/exchange.py $(FILTER)

# How many of the functions in PySpark's examples and docstrings compile.
compiled-share: $(READY)
	PYTHONPATH=. $(BIN)/python tools/compiled_share.py

# The long run of the streaming tests: drivers that are killed, and random splits of the input.
stream-faults: $(READY)
	PYRITE_DRIVER_KILLS=200 PYRITE_SPLITS=20 $(BIN)/pytest -q -n 2 tests/streaming -k 'killing or any_split'

# Seeded approximate queries beside their exact answers: how often the intervals hold. For example: COUNT=100 SEED=7
approx-intervals: $(READY)
	$(BIN)/python tests/support/bounded_queries.py --seed $(or $(SEED),0) --count $(or $(COUNT),1000)

# Rewrites docs/coverage.md, from the registry and the names that real PySpark has.
coverage: $(READY)
	PYTHONPATH=. $(BIN)/python tools/coverage_page.py

# The long run of the compiler's tests; then the RDD and UDF tests with everything compiled, and with nothing.
exactness: $(READY)
	PYRITE_FUNCTIONS=$(or $(COUNT),3000) PYRITE_LINEAGES=1200 $(BIN)/pytest -q -n 2 tests/compiler
	$(MAKE) test-compiled MODE=always
	$(MAKE) test-compiled MODE=false

test-compiled: $(READY)
	PYRITE_COMPILE=$(or $(MODE),always) $(BIN)/pytest -q -n 2 --dist loadfile tests/rdd tests/sql/test_udfs.py

# The long run of the fault tests: simulated schedules, and jobs whose real workers are killed.
faults: $(READY)
	PYRITE_SCHEDULES=10000 PYRITE_KILL_RUNS=200 $(BIN)/pytest -q tests/engine/test_simulation.py tests/engine/test_recovery.py

# A real node is killed at a seeded point in each of 50 jobs.
node-kills: $(READY)
	PYRITE_NODE_KILLS=$(or $(COUNT),50) tools/loopback-only $(BIN)/pytest -q tests/cluster/test_faults.py -k three_stage

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/python -m pip install --quiet -c constraints.txt uv; }
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -c constraints.txt -e '.[all,dev]'
	touch $@
