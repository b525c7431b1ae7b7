RUN := scripts/run

.PHONY: demo test lint env bench package install check-zip

demo:
	$(RUN) python scripts/demo.py

# Two runs, since the core must work without Qt and QGIS must work without torch.
test: lint
	$(RUN) pytest tests/core -p no:pytest_qgis -p no:pytest-qt
	QT_QPA_PLATFORM=offscreen $(RUN) pytest tests/plugin

lint:
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) env PYTHONPATH=core:. lint-imports

env:
	scripts/make-env

bench:
	cd scripts && ./run python -m bench $(ONLY)

package:
	$(RUN) python scripts/package.py

install:
	$(RUN) python scripts/package.py --install $(if $(PROFILE),--profile "$(PROFILE)")

check-zip:
	$(RUN) python scripts/check_zip.py
