# The compiler wrappers, the files by which build systems find Dunlin, and installation.

WRAPPERS := mpicxx mpic++ mpif77 mpif90 mpifort

.PHONY: install

all: $(addprefix $(BUILD)/,$(addprefix bin/,mpicc $(WRAPPERS)) lib/pkgconfig/dunlin.pc lib/cmake/Dunlin/DunlinConfig.cmake)

$(BUILD)/lib/pkgconfig/%: tools/package/% core/version/version.go
	@mkdir -p $(@D)
	sed "s/@VERSION@/$$(sed -n 's/^const Dunlin = "\(.*\)"/\1/p' core/version/version.go)/" $< >$@

$(BUILD)/lib/cmake/Dunlin/%: tools/package/%
	install -D -m 644 $< $@

$(BUILD)/bin/mpicc: $(OBJ)/tools/overlay.json $(call sources,tools/mpicc core/version)
	CGO_ENABLED=0 $(GO) build -overlay $< -trimpath -o $@ ./tools/mpicc && touch $@

$(addprefix $(BUILD)/bin/,$(WRAPPERS)): | $(BUILD)/bin/mpicc
	ln -sf mpicc $@

install: all
	mkdir -p "$(DESTDIR)$(PREFIX)"
	cp -RP --remove-destination $(BUILD)/bin $(BUILD)/include $(BUILD)/lib "$(DESTDIR)$(PREFIX)"
