# For Tizen, and any other system of RPMs. docs/packaging.md says how to build it.
Name:           sonde-collector
Version:        0.1.0
Release:        1
Summary:        The target's side of the Sonde profiler
Group:          Development/Tools
License:        MIT
Source0:        sonde-%{version}.tar.gz
BuildRequires:  gcc
BuildRequires:  make

%description
Samples a program, a service or the whole system through the kernel's
perf events, and writes one file that Sonde opens on any machine.

%prep
%setup -q -n sonde-%{version}

%build
make %{?_smp_mflags} -f packaging/collector.mk CC="${CC:-%{__cc}}" \
    CFLAGS="${CFLAGS:-%{optflags}}" LDFLAGS="${LDFLAGS:-%{?build_ldflags}}"

%install
make -f packaging/collector.mk install DESTDIR="%{buildroot}" BINDIR="%{_bindir}"

%files
%license LICENSE
%{_bindir}/sonde-collector
