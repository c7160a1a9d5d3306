TARGET := $(or $(CARGO_TARGET_DIR),target)
BINARY := $(TARGET)/release/cartouche
PEER := $(TARGET)/peer

.PHONY: demo test bench build deb tools

# Subtitles a sample programme, or FILE, through the HTTP service, and prints the TTML.
demo: build
	@bash examples/demo.sh $(BINARY) "$$FILE"

test: tools
	cargo test --locked

# Times recognition beside faster-whisper. ARGS goes to benches/recognition.py.
bench: build $(PEER)/ready
	$(PEER)/bin/python benches/recognition.py --binary $(BINARY) --work $(TARGET)/bench $(ARGS)

build: tools
	@cargo build --release --locked

# Makes the Debian package, in $(TARGET)/deb.
deb:
	@bash scripts/install-tools.sh deb
	cargo build --release --locked
	bash packaging/build-deb.sh $(BINARY) $(TARGET)/deb

tools:
	@bash scripts/install-tools.sh

# Version 19 of av lacks an argument that faster-whisper passes.
$(PEER)/ready:
	python3 -m venv $(PEER)
	$(PEER)/bin/pip install --quiet faster-whisper==1.2.1 'av<17' num2words 'transformers<5' torch
	touch $@
