"""The instructions that functions take for one element, as CUDA's math library computes them in single precision."""
from dataclasses import dataclass

from .call import Call, Tensor


@dataclass(frozen=True)
class Cost:
    instructions: float = 0
    special: float = 0  # of those, for the transcendental unit
    doubles: float = 0  # of those, in double precision

    def __add__(self, other: "Cost | float") -> "Cost":
        other = other if isinstance(other, Cost) else Cost(other)
        return Cost(self.instructions + other.instructions, self.special + other.special, self.doubles + other.doubles)

    def __mul__(self, times: float) -> "Cost":
        return Cost(self.instructions * times, self.special * times, self.doubles * times)

    def in_type(self, dtype: str) -> "Cost":
        """Double precision needs series of about twice the length; complex numbers, four products for one."""
        if dtype.startswith("complex"):
            return (self * 4).in_type("float64" if dtype == "complex128" else "float32")
        return Cost(2 * self.instructions, self.special, self.instructions) if dtype == "float64" else self

    def __sub__(self, instructions: float) -> "Cost":
        return self + -instructions

    @property
    def work(self) -> int:
        """Work, in operator.cuh, which takes 14 instructions beside its rounds."""
        special, doubles = round(self.special / 2), round(self.doubles / 8)
        plain = max(round((self.instructions - 14) / 16) - special - doubles, 0)
        return min(plain, 0xFFF) | min(special, 0x3FF) << 12 | min(doubles, 0x3FF) << 22


FREE = Cost()
DIVIDE, RECIPROCAL, SQRT, RSQRT = Cost(12, 1), Cost(10, 1), Cost(11, 1), Cost(4, 1)
EXP, LOG, LOG1P, POW = Cost(8, 1), Cost(24), Cost(32), Cost(82, 2)
TANH, ERF, SINE = Cost(15, 2), Cost(23, 1), Cost(32, 2)
SIGMOID = EXP + RECIPROCAL + 1
INTEGER_DIVIDE = Cost(20, 3)  # of 32 bits
WELFORD = DIVIDE + 5  # one more value into a running mean and variance
WELFORD_MERGE = DIVIDE + 14
PHILOX = Cost(120)  # four random words

_FUNCTIONS = {name: cost for names, cost in {
    "copy clone to_copy fill zero": FREE,
    "clamp clamp_min clamp_max relu hardtanh maximum minimum threshold threshold_backward leaky_relu": Cost(3),
    "lerp addcmul nan_to_num hardsigmoid hardswish hardswish_backward hardtanh_backward sign sgn": Cost(5),
    "smooth_l1_loss smooth_l1_loss_backward huber_loss huber_loss_backward": DIVIDE + 6,
    "div true_divide addcdiv": DIVIDE,
    "floor_divide remainder fmod": DIVIDE * 3,
    "reciprocal": RECIPROCAL,
    "sqrt hypot": SQRT,
    "rsqrt": RSQRT,
    "exp exp2": EXP,
    "expm1 elu elu_backward celu selu sinh cosh": EXP + 12,
    "log log2 log10 xlogy": LOG,
    "log1p": LOG1P,
    "logit binary_cross_entropy": LOG + LOG1P,
    "softplus log_sigmoid_forward logaddexp logaddexp2": EXP + LOG1P + 8,
    "sigmoid silu glu": SIGMOID + 1,
    "silu_backward softplus_backward log_sigmoid_backward glu_backward": SIGMOID + 5,
    "tanh": TANH,
    "mish": EXP + LOG1P + TANH,
    "mish_backward": EXP + LOG1P + TANH + SIGMOID + 6,
    "erf gelu": ERF + 3,
    "gelu_backward": ERF + EXP + 8,
    "sin cos tan asin acos atan atan2 asinh acosh atanh erfc erfinv": SINE,
    "pow float_power lgamma digamma": POW,
    "fused_adam fused_adamw": SQRT + DIVIDE * 3 + 6,
    "fused_adagrad": SQRT + DIVIDE + 5,
    "fused_sgd": Cost(8),
}.items() for name in names.split()}

_POWERS = {2: Cost(1), 3: Cost(2), 0.5: SQRT, -0.5: RSQRT, -1: RECIPROCAL, -2: RECIPROCAL + 1}


def function_cost(call: Call) -> Cost:
    """One instruction, for a function that is not listed."""
    if call.function == "pow" and call["exponent"] in _POWERS:
        return _POWERS[call["exponent"]]
    if call.name.strip("_") == "div" and not isinstance(call["other"], Tensor):
        return Cost(1)  # a multiply by the reciprocal
    if call["approximate"] == "tanh":
        return TANH + (14 if call.function.endswith("backward") else 6)
    return _FUNCTIONS.get(call.function, Cost(1))


def conversions(*tensors: Tensor | None) -> int:
    """Arithmetic on 16-bit values is done in single precision."""
    return sum(tensor is not None and tensor.dtype in ("float16", "bfloat16") for tensor in tensors)
