# The compiler wrappers, the files by which build systems find Dunlin, installation and the packages.

VERSION := $(shell sed -n 's/^const Dunlin = "\(.*\)"/\1/p' core/version/version.go)
MPI_STANDARD := $(shell awk '$$1 == "MPI" { major = $$3 } $$1 == "MPISub" { print major "." $$3 }' core/version/version.go)

WRAPPERS := mpicxx mpic++ mpiCC mpif77 mpif90 mpifort mpicc_abi mpicxx_abi
# The names that builds ask pkg-config for. Older Meson asks only for Open MPI's, and before it tries a wrapper.
PKG_CONFIG_ALIASES := mpi mpi-c mpi-cxx mpi-fort mpich ompi ompi-c ompi-cxx ompi-fort
# In the order of compiling. The Fortran wrapper builds them again for another gfortran.
MODULE_SOURCES := fortran/mpi_gen.f90 fortran/mpi_f08_gen.f90
DOCUMENTS := README.md CHANGELOG.md $(wildcard CONTRIBUTING.md docs/*.md docs/internals/* examples/kmeans/*)

TREE := bin include lib share
TARBALL := $(BUILD)/dist/dunlin-$(VERSION)-linux-x86_64.tar.gz
DEB := $(BUILD)/dist/dunlin_$(VERSION)_amd64.deb

.PHONY: install dist tarball deb

all: $(addprefix $(BUILD)/, \
    $(addprefix bin/,mpicc $(WRAPPERS)) \
    $(patsubst %,lib/pkgconfig/%.pc,dunlin mpi_abi $(PKG_CONFIG_ALIASES)) \
    $(addprefix lib/cmake/Dunlin/,DunlinConfig.cmake DunlinConfigVersion.cmake) \
    $(addprefix share/dunlin/,dunlin.supp $(MODULE_SOURCES) fortran/sources $(if $(HAVE_FORTRAN),fortran/built-by)) \
    $(addprefix share/doc/dunlin/,$(DOCUMENTS)) \
    share/modulefiles/dunlin/$(VERSION))

$(BUILD)/bin/mpicc: $(OBJ)/tools/overlay.json $(call sources,tools/mpicc tools/swap tools/api core/version) $(wildcard tools/api/*.txt)
	CGO_ENABLED=0 $(CHOSEN_GO) build -overlay $< -trimpath -o $@ ./tools/mpicc && touch $@

$(addprefix $(BUILD)/bin/,$(WRAPPERS)): | $(BUILD)/bin/mpicc
	ln -sf mpicc $@

fill_in = mkdir -p $(@D) && sed 's/@VERSION@/$(VERSION)/; s/@MPI_STANDARD@/$(MPI_STANDARD)/' $< >$@

$(BUILD)/lib/pkgconfig/%: tools/package/% core/version/version.go
	$(fill_in)

$(PKG_CONFIG_ALIASES:%=$(BUILD)/lib/pkgconfig/%.pc): tools/package/alias.pc core/version/version.go
	$(fill_in)

$(BUILD)/lib/cmake/Dunlin/%: tools/package/% core/version/version.go
	$(fill_in)

$(BUILD)/share/modulefiles/dunlin/$(VERSION): tools/package/modulefile
	$(fill_in)

$(BUILD)/share/dunlin/%.supp: tools/package/%.supp
	install -D -m 644 $< $@

$(BUILD)/share/doc/dunlin/%: %
	install -D -m 644 $< $@

# A page that has left the manual must leave a tree that was built before, or it would be installed.
find_old_documents = find $(BUILD)/share/doc/dunlin -type f $(DOCUMENTS:%=! -path '$(BUILD)/share/doc/dunlin/%')
.PHONY: remove-old-documents
all: $(if $(shell $(find_old_documents) 2>/dev/null),remove-old-documents)
remove-old-documents:
	@$(find_old_documents) -delete

$(BUILD)/share/dunlin/fortran/%.f90: fortran/%.f90
	install -D -m 644 $< $@

$(BUILD)/share/dunlin/fortran/sources: tools/package/package.mk
	mkdir -p $(@D) && printf '%s\n' $(notdir $(MODULE_SOURCES)) >$@

$(BUILD)/share/dunlin/fortran/built-by: $(BUILD)/include/mpi.mod
	mkdir -p $(@D) && $(FC) --version | sed -n 1p >$@

install: all
	DESTDIR="$(DESTDIR)" REPLACE_MPI="$(REPLACE_MPI)" tools/package/install.sh $(BUILD) "$(PREFIX)" >/dev/null

dist: tarball deb

tarball: all
	mkdir -p $(dir $(TARBALL))
	tar -czf $(TARBALL) -C $(BUILD) --sort=name --owner=0 --group=0 --numeric-owner --mode=u+rw,go=rX \
	    --transform='s,^,dunlin-$(VERSION)/,S' $(TREE)

deb: all
	tools/package/deb/build.sh $(VERSION) $(DEB) $(BUILD)
