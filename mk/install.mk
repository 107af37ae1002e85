# Ways to put buildstat on a machine: into a prefix, as a Debian package, or as one static file.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
ZSH_COMPLETIONS ?= $(DATADIR)/zsh/site-functions

BUILD_PACKAGES += dpkg-dev
TEST_PACKAGES += busybox-static mandoc zsh

# buildstat looks for its eBPF helper beside itself.
PROGRAMS := buildstat buildstat-bpf
MANUAL := $(DATADIR)/man/man1/buildstat.1
BASH_COMPLETION := $(DATADIR)/bash-completion/completions/buildstat
ZSH_COMPLETION := $(ZSH_COMPLETIONS)/_buildstat
DOCS := $(DATADIR)/doc/buildstat

.PHONY: install uninstall deb static

install: all
	install -D -t '$(DESTDIR)$(BINDIR)' $(PROGRAMS:%=$(BUILD)/%)
	install -D -m 644 packaging/buildstat.1 '$(DESTDIR)$(MANUAL)'
	install -D -m 644 packaging/completion.bash '$(DESTDIR)$(BASH_COMPLETION)'
	install -D -m 644 packaging/completion.zsh '$(DESTDIR)$(ZSH_COMPLETION)'
	install -D -m 644 -t '$(DESTDIR)$(DOCS)' CHANGELOG.md docs/*.*

uninstall:
	$(RM) $(foreach file,$(PROGRAMS:%=$(BINDIR)/%) $(MANUAL) $(BASH_COMPLETION) $(ZSH_COMPLETION),\
	    '$(DESTDIR)$(file)')
	$(RM) -r '$(DESTDIR)$(DOCS)'

# dpkg-shlibdeps works out the dependencies, and wants to run above a debian/ folder.
DEB := $(BUILD)/deb
DEB_ROOT := $(DEB)/debian/buildstat
deb: all
	$(RM) -r $(DEB)
	$(MAKE) --no-print-directory install DESTDIR=$(abspath $(DEB_ROOT)) PREFIX=/usr \
	    ZSH_COMPLETIONS=/usr/share/zsh/vendor-completions
	strip $(DEB_ROOT)/usr/bin/*
	gzip -9n $(DEB_ROOT)/usr/share/man/man1/*
	install -d $(DEB_ROOT)/DEBIAN
	touch $(DEB)/debian/control
	cd $(DEB) && dpkg-shlibdeps debian/buildstat/usr/bin/*
	sed -e 's/@VERSION@/$(VERSION)/' -e "s/@ARCHITECTURE@/$$(dpkg --print-architecture)/" \
	    -e "s/@DEPENDS@/$$(sed -n 's/^shlibs:Depends=//p' $(DEB)/debian/substvars)/" \
	    packaging/control >$(DEB_ROOT)/DEBIAN/control
	dpkg-deb --root-owner-group --build $(DEB_ROOT) $(BUILD)

# The linker warns that glibc's look-ups of users and hosts need shared libraries. GLib, SQLite and
# libcgroup refer to them; where those libraries are missing, the look-ups just find nothing.
static: $(BUILD)/static/buildstat

SYSTEMD_USERS = $(foreach name,proc2 cgroup,$(shell $(CC) -print-file-name=lib$(name).a))
SYSTEMD_CALLS = $(sort $(filter sd_%,$(shell nm --undefined-only $(SYSTEMD_USERS))))

$(BUILD)/static/buildstat: $(BUILD)/cli/main.o $(BUILD)/packaging/no_systemd.o $(OBJECTS)
	@mkdir -p $(@D)
	$(call BRIEF,LD)$(LINK) -static -s -o $@ $^ $(SYSTEMD_CALLS:%=-Wl,--defsym=%=no_systemd) \
	    $(filter-out -lsystemd,$(shell pkg-config --static --libs $(LIBRARIES)))
