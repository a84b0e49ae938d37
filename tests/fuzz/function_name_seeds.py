NAMES = [
    "f(int)::{lambda(long)#1}::operator()(long) const [clone .isra.0]",
    "sort.constprop.0.cold",
    "_$LT$a..B$u20$as$u20$c..D$GT$::f::_$u7b$$u7b$closure$u7d$$u7d$::h0123456789abcdef",
    "Ljava/lang/String;::charAt(I)[Ljava/lang/String;",
    "main.(*Server).Run",
]


def write_seeds(folder):
    for number, name in enumerate(NAMES):
        (folder / str(number)).write_text(name)
