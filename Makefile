# make            builds into build/, which is laid out like an installation
# make install    copies it to PREFIX
# make dist       packs it as a tarball and a .deb
# make demo, make test, make test-race, make test-other-go, make test-apps, make bench and make lint
# first install what they need

PREFIX ?= /opt/dunlin
BUILD ?= build
GO ?= go
CFLAGS ?= -O2 -g
ifeq ($(origin FC),default)
FC := gfortran
endif

# Other MPIs and the linter, from conda-forge.
export DUNLIN_PEERS ?= $(HOME)/.cache/dunlin/peers
export DUNLIN_BUILD = $(abspath $(BUILD))

OBJ := $(BUILD)/obj
WARNINGS := -Wall -Wextra $(if $(CI),-Werror)
HAVE_FORTRAN := $(shell command -v $(firstword $(FC)))

# The Go that tools/toolchain chose. The file changes only when the choice does.
CHOSEN_GO := $(OBJ)/toolchain/go

sources = $(shell find $(1) -type f \( -name '*.go' -o -name '*.[sSch]' -o -name '*.html' \) ! -name '*_test.go') go.mod

# Each ABI is one library, which answers to every name that its vendors' libraries go by.
ABIS := mpich openmpi standard
mpich_SONAME := libmpi.so.12
mpich_LINKS := libmpi.so libmpich.so.12 libmpifort.so.12 libmpichfort.so.12 libmpicxx.so.12 libmpichcxx.so.12
mpich_INCLUDE := include
openmpi_SONAME := libmpi.so.40
openmpi_LINKS := libmpi_mpifh.so.40 libmpi_usempi_ignore_tkr.so.40 libmpi_usempif08.so.40 libmpi_cxx.so.40
openmpi_INCLUDE := capi/openmpi/include
standard_SONAME := libmpi_abi.so.1
standard_LINKS := libmpi_abi.so
standard_INCLUDE := include/mpi_abi
FRONT_FLAGS := -std=gnu11 $(WARNINGS) -fPIC -fno-semantic-interposition -fno-plt -I. -Icapi/front

PRODUCTS := $(addprefix $(BUILD)/, \
    $(addprefix lib/,libdunlin.so libdunlin-audit.so $(foreach abi,$(ABIS),$($(abi)_SONAME) $($(abi)_LINKS))) \
    $(addprefix bin/,dunlin mpiexec mpirun) \
    $(addprefix include/,mpi.h mpi_abi/mpi.h mpif.h checked/mpif.h $(if $(HAVE_FORTRAN),mpi.mod mpi_f08.mod)))

.PHONY: all generate demo test test-race test-other-go test-apps bench profile lint clean FORCE
.DELETE_ON_ERROR:

all: $(PRODUCTS)
ifeq ($(HAVE_FORTRAN),)
	@echo "Left out mpi.mod and mpi_f08.mod, which Fortran's 'use' needs: there is no $(FC). Install gfortran and run make again."
endif

# The + runs it under make -n and make -q too, which would otherwise take every Go program to be out of date.
$(CHOSEN_GO): FORCE
	+@tools/toolchain "$(GO)" $(@D)

$(OBJ)/%/overlay.json: $(CHOSEN_GO) $(call sources,tools/overlay) fabric/sys/limit/shortage.go capi/frame/resident.go
	$(CHOSEN_GO) run ./tools/overlay $* "$$($(CHOSEN_GO) env GOROOT)" $(@D) || tools/toolchain --advise

# What the compiler inlines the core by. `make profile` renews it.
PROFILE ?= capi/core.pprof

# Valgrind cannot read Go's DWARF 5.
$(BUILD)/lib/libdunlin.so: $(OBJ)/library/overlay.json $(call sources,core fabric capi) $(PROFILE)
	GOEXPERIMENT=nodwarf5 CGO_ENABLED=1 CC="$(CC)" $(CHOSEN_GO) build -overlay $< -buildmode=c-shared -pgo=$(or $(PROFILE),off) -trimpath -o $(OBJ)/libdunlin.so ./capi
	install -D $(OBJ)/libdunlin.so $@

compile = mkdir -p $(@D) && $(CC) $(FRONT_FLAGS) -I$($(1)_INCLUDE) -Icapi/$(1) $(CFLAGS) -c $< -o $@

# The standard ABI has no Fortran. nodelete: the core keeps pointers into the front end, and can never be unloaded.
define front_end
$(1)_HEADERS := $($(1)_INCLUDE)/mpi.h $(wildcard capi/*.h capi/front/*.h capi/audit/*.h capi/$(1)/*.h fortran/*.h)
$(1)_SOURCES := $(wildcard capi/front/*.[cS] capi/$(1)/*.[cS] $(if $(filter-out standard,$(1)),fortran/*.c))

$(OBJ)/$(1)/%.o: %.c $$($(1)_HEADERS)
	$$(call compile,$(1))

$(OBJ)/$(1)/%.o: %.S $$($(1)_HEADERS)
	$$(call compile,$(1))

$(BUILD)/lib/$($(1)_SONAME): $$(patsubst %,$(OBJ)/$(1)/%.o,$$(basename $$($(1)_SOURCES)))
	@mkdir -p $$(@D)
	$$(CC) -shared -Wl,-soname,$$(@F),-z,nodelete,-z,defs $$(LDFLAGS) $$^ -o $$@ -pthread -ldl

$(addprefix $(BUILD)/lib/,$($(1)_LINKS)): | $(BUILD)/lib/$($(1)_SONAME)
	ln -sf $($(1)_SONAME) $$@
endef
$(foreach abi,$(ABIS),$(eval $(call front_end,$(abi))))

$(BUILD)/lib/libdunlin-audit.so: $(wildcard capi/audit/*.[ch])
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -shared -fPIC -O2 -nostdlib -ffreestanding -fno-stack-protector $(filter %.c,$^) -o $@

$(BUILD)/bin/mpiexec: $(OBJ)/tools/overlay.json $(call sources,tools/mpiexec tools/swap core/boot fabric/sys core/deadlock core/diag core/ordered core/profile core/site core/version)
	CGO_ENABLED=0 $(CHOSEN_GO) build -overlay $< -trimpath -o $@ ./tools/mpiexec && touch $@

$(BUILD)/bin/dunlin: $(OBJ)/tools/overlay.json $(call sources,tools/dunlin tools/swap tools/mpiexec/proc tools/mpiexec/status core fabric)
	CGO_ENABLED=0 $(CHOSEN_GO) build -overlay $< -trimpath -o $@ ./tools/dunlin && touch $@

$(BUILD)/bin/mpirun: | $(BUILD)/bin/mpiexec
	ln -sf mpiexec $@

$(BUILD)/include/%.h: include/%.h
	install -D -m 644 $< $@

# No object file goes with the modules: the front end has their symbols.
$(BUILD)/include/mpi_f08.mod: $(BUILD)/include/mpi.mod
$(BUILD)/include/%.mod: fortran/%_gen.f90
	@mkdir -p $(@D)
	$(FC) $(WARNINGS) -fsyntax-only -J $(@D) $< && touch $@

include tools/package/package.mk

generate test-race test-other-go lint profile: $(CHOSEN_GO)

generate:
	$(CHOSEN_GO) run ./tools/gen

setup-%:
	tools/setup $*

demo:
	tools/setup build
	$(MAKE) all
	$(BUILD)/bin/mpicc -O2 $(WARNINGS) $(wildcard examples/kmeans/*.c) -o $(OBJ)/kmeans -lm
	$(BUILD)/bin/mpiexec -n 4 $(OBJ)/kmeans

# The linters run vet.
GO_TEST = tools/left-out $(BUILD)/left-out.txt $(CHOSEN_GO) test -count=1 -vet=off

# Two packages at a time, since many of the black-box tests mostly wait.
test:
	tools/setup build test
	$(MAKE) all
	$(GO_TEST) -p 2 -timeout 25m ./...

test-race:
	tools/setup build test
	$(GO_TEST) -race -timeout 25m ./core/... ./fabric/...

SHORTAGE_TESTS := TestFewDescriptors|TestLittleMemory|TestFewThreads|TestCommandsUnderLowLimits|TestTheRuntimeNeverPrintsADump
STANDARD_PROGRAMS := threads_multiple|p2p_random|coll_user_ops|error_handlers|attributes|type_transfer|rma_threads|cxx|callbacks
SAMPLE := ^($(SHORTAGE_TESTS))$$|^TestStandard$$/^($(STANDARD_PROGRAMS))\.

# Builds with each other series of Go, and tests what depends on the runtime. The tests themselves keep the first Go.
test-other-go:
	tools/setup build test
	set -e; releases=$$(tools/toolchain --others $(CHOSEN_GO)); for release in $$releases; do \
	    $(MAKE) all BUILD=$(BUILD)/$$release GOTOOLCHAIN=$$release; \
	    export DUNLIN_BUILD=$(abspath $(BUILD))/$$release; \
	    $(GO_TEST) -p 2 ./ctests/host ./ftests/host; \
	    $(GO_TEST) -p 2 -run '$(SAMPLE)' ./ctests ./ftests ./ctests/limits; \
	done

test-apps:
	tools/setup build apps
	$(MAKE) all
	$(GO_TEST) -tags apps -v ./apps

bench:
	tools/setup build test apps
	$(MAKE) all
	$(CHOSEN_GO) run ./tools/bench $(BENCH)

profile:
	tools/setup build test
	$(MAKE) BUILD=$(BUILD)/plain PROFILE= all
	$(CHOSEN_GO) build -o $(OBJ)/bench ./tools/bench
	DUNLIN_BUILD=$(abspath $(BUILD)/plain) perf record -q -N -g -F 10000 -e cpu-clock -o $(OBJ)/perf.data $(OBJ)/bench -parts wide -languages c -peers '' >/dev/null
	$(CHOSEN_GO) run ./tools/pgo $(BUILD)/plain/lib/libdunlin.so $(OBJ)/perf.data capi/core.pprof

lint:
	tools/setup build lint
	PATH="$(abspath $(dir $(CHOSEN_GO))):$$PATH" tools/lint

clean:
	rm -rf $(BUILD)
