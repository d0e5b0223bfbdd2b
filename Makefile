.PHONY: demo lint test build bench

demo: build
	@node dist/zombiectl.js demo

# Nx's boundary rule checks nothing until the project graph is cached.
lint: node_modules/.package-lock.json
	npx nx show projects >/dev/null
	npx eslint --max-warnings 0 .
	npx tsc -p tsconfig.source.json
	npx prettier --check --log-level warn .

test: build
	@[ "$$(id -u)" = 0 ] || [ -n "$$CI" ] || echo "The Docker sandbox's tests need root, and are left out."
	npx vitest run

build: node_modules/.package-lock.json
	node tools/build.mjs

bench: build
	node test/bench/footprint.mjs
	npx rolldown test/bench/triggers.ts --platform node --file node_modules/.cache/triggers.mjs >/dev/null
	node node_modules/.cache/triggers.mjs
	npx rolldown test/bench/repo-size.ts --platform node --file node_modules/.cache/repo-size.mjs >/dev/null
	node node_modules/.cache/repo-size.mjs

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --include=dev --ignore-scripts --no-audit --no-fund
