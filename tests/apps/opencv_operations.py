"""Run with an operation's name: checks that it gives on a UMat what it gives on a Mat."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

WIDTH, HEIGHT = 256, 192


class Inputs:
    """Pictures with both smooth areas and corners. `moved` is `grey` shifted by two pixels."""

    def __init__(self, wrap: Callable[[Any], Any]) -> None:
        random = np.random.default_rng(1)
        blocks = cv2.resize(random.integers(0, 256, (12, 16, 3), np.uint8), (WIDTH, HEIGHT), interpolation=0)
        waves = cv2.resize(random.integers(0, 256, (30, 40, 3), np.uint8), (WIDTH, HEIGHT), interpolation=2)
        colour = cv2.addWeighted(blocks, 0.7, waves, 0.3, 0)
        grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
        self.is_on_device = wrap is cv2.UMat
        self.colour, self.grey, self.moved = wrap(colour), wrap(grey), wrap(np.roll(grey, 2, axis=1))
        self.patch = wrap(grey[40:56, 50:66].copy())
        self.real, self.other = (wrap(random.uniform(0.1, 4, (HEIGHT, WIDTH)).astype(np.float32)) for _ in range(2))
        self.square = wrap(random.random((HEIGHT, HEIGHT), np.float32))
        self.descriptors = [wrap(random.random((count, 64), np.float32)) for count in (100, 150)]
        self.map_x, self.map_y = (wrap(random.uniform(0, 190, (HEIGHT, WIDTH)).astype(np.float32)) for _ in range(2))


@dataclass
class Operation:
    compute: Callable[[Inputs], Any]
    # OpenCV's OpenCL and CPU paths round differently. This share of the values may differ by more than the tolerance.
    tolerance: float = 0
    outliers: float = 0


def host(value: Any) -> Any:
    return value.get() if isinstance(value, cv2.UMat) else value


def mark(points: Any) -> Any:
    """Draws points, since the two paths list them in different orders."""
    picture = np.zeros((HEIGHT, WIDTH), np.uint8)
    for x, y in np.reshape(points, (-1, 2)):
        picture[int(y), int(x)] = 1
    return picture


def background(subtractor: Any, inputs: Inputs) -> Any:
    return [subtractor.apply(frame) for frame in [inputs.grey] * 8 + [inputs.moved]][-1]


def track(inputs: Inputs) -> Any:
    points = np.array([[[x, y]] for x in range(48, 208, 32) for y in range(48, 160, 32)], np.float32)
    start = cv2.UMat(points.reshape(1, -1, 2)) if inputs.is_on_device else points
    return host(cv2.calcOpticalFlowPyrLK(inputs.grey, inputs.moved, start, None)[0]).reshape(-1, 2)


def network(inputs: Inputs) -> Any:
    """A convolution, an activation, pooling, a dense layer and a softmax."""
    from onnx import TensorProto, helper, numpy_helper

    random = np.random.default_rng(2)
    shapes = {"filters": (8, 3, 3, 3), "weights": (10, 8 * 15 * 15)}
    weights = [
        numpy_helper.from_array(random.normal(0, 0.05, shapes[name]).astype(np.float32), name) for name in shapes
    ]
    nodes = [
        helper.make_node("Conv", ["input", "filters"], ["a"], kernel_shape=[3, 3]),
        helper.make_node("Relu", ["a"], ["b"]),
        helper.make_node("MaxPool", ["b"], ["c"], kernel_shape=[2, 2], strides=[2, 2]),
        helper.make_node("Flatten", ["c"], ["d"]),
        helper.make_node("Gemm", ["d", "weights"], ["e"], transB=1),
        helper.make_node("Softmax", ["e"], ["output"], axis=1),
    ]
    ends = [("input", [1, 3, 32, 32]), ("output", [1, 10])]
    first, last = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name, shape in ends)
    model = helper.make_model(helper.make_graph(nodes, "small", first, last, weights))
    net = cv2.dnn.readNetFromONNX(np.frombuffer(model.SerializeToString(), np.uint8))
    net.setPreferableTarget(cv2.dnn.DNN_TARGET_OPENCL if inputs.is_on_device else cv2.dnn.DNN_TARGET_CPU)
    net.setInput(cv2.dnn.blobFromImage(host(inputs.colour), 1 / 255, (32, 32)))
    return net.forward()


def matches(inputs: Inputs) -> Any:
    return [match.trainIdx for match in cv2.BFMatcher(cv2.NORM_L2).match(*inputs.descriptors)]


def colours(code: int) -> Operation:
    return Operation(lambda i: cv2.cvtColor(i.colour, code), 2)


SIZE = (WIDTH, HEIGHT)
TURN = cv2.getRotationMatrix2D((100, 80), 20, 1.1)
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (5, 5))
OPERATIONS = {
    "add": Operation(lambda i: cv2.add(i.grey, i.moved)),
    "subtract": Operation(lambda i: cv2.subtract(i.grey, i.moved)),
    "multiply": Operation(lambda i: cv2.multiply(i.real, i.other), 1e-5),
    "divide": Operation(lambda i: cv2.divide(i.real, i.other), 1e-4),
    "absdiff": Operation(lambda i: cv2.absdiff(i.grey, i.moved)),
    "addWeighted": Operation(lambda i: cv2.addWeighted(i.grey, 0.3, i.moved, 0.6, 5), 1),
    "scaleAdd": Operation(lambda i: cv2.scaleAdd(i.real, 2.5, i.other), 1e-5),
    "bitwise_xor": Operation(lambda i: cv2.bitwise_xor(i.grey, i.moved)),
    "compare": Operation(lambda i: cv2.compare(i.real, i.other, cv2.CMP_LT)),
    "min": Operation(lambda i: cv2.min(i.grey, i.moved)),
    "inRange": Operation(lambda i: cv2.inRange(i.colour, (20, 30, 40), (200, 210, 220))),
    "convertScaleAbs": Operation(lambda i: cv2.convertScaleAbs(i.real, alpha=-30), 1),
    "exp": Operation(lambda i: cv2.exp(i.real), 1e-3),
    "log": Operation(lambda i: cv2.log(i.real), 1e-5),
    "pow": Operation(lambda i: cv2.pow(i.real, 1.7), 1e-4),
    "sqrt": Operation(lambda i: cv2.sqrt(i.real), 1e-5),
    "magnitude": Operation(lambda i: cv2.magnitude(i.real, i.other), 1e-5),
    "phase": Operation(lambda i: cv2.phase(i.real, i.other), 1e-2),
    "polarToCart": Operation(lambda i: cv2.polarToCart(i.real, i.other)[0], 1e-3),
    "sum": Operation(lambda i: cv2.sumElems(i.colour)),
    "meanStdDev": Operation(lambda i: cv2.meanStdDev(i.grey, mask=i.moved)[1], 1e-3),
    "minMaxLoc": Operation(lambda i: np.hstack(cv2.minMaxLoc(i.real))),
    "countNonZero": Operation(lambda i: cv2.countNonZero(cv2.subtract(i.grey, i.moved))),
    "norm": Operation(lambda i: cv2.norm(i.real, cv2.NORM_L2, i.grey), 1e-2),
    "normalize": Operation(lambda i: cv2.normalize(i.real, None, 0, 1, cv2.NORM_MINMAX), 1e-5),
    "reduce": Operation(lambda i: cv2.reduce(i.real, 1, cv2.REDUCE_SUM), 1e-2),
    "transpose": Operation(lambda i: cv2.transpose(i.colour)),
    "flip": Operation(lambda i: cv2.flip(i.colour, -1)),
    "extractChannel": Operation(lambda i: cv2.extractChannel(i.colour, 1)),
    "merge": Operation(lambda i: cv2.merge([i.grey, i.moved, i.grey])),
    "copyMakeBorder": Operation(lambda i: cv2.copyMakeBorder(i.colour, 3, 4, 5, 6, cv2.BORDER_REFLECT)),
    "LUT": Operation(lambda i: cv2.LUT(i.grey, np.arange(256, dtype=np.uint8)[::-1].copy())),
    "gemm": Operation(lambda i: cv2.gemm(i.square, i.real, 2, i.other, 3), 1e-2),
    "dft": Operation(lambda i: cv2.dft(i.real, flags=cv2.DFT_COMPLEX_OUTPUT | cv2.DFT_SCALE), 1e-4),
    "to_grey": colours(cv2.COLOR_BGR2GRAY),
    "to_hsv": colours(cv2.COLOR_BGR2HSV),
    "to_lab": colours(cv2.COLOR_BGR2Lab),
    "to_yuv": colours(cv2.COLOR_BGR2YUV_I420),
    "blur": Operation(lambda i: cv2.blur(i.colour, (5, 5)), 1),
    "GaussianBlur": Operation(lambda i: cv2.GaussianBlur(i.real, (7, 7), 1.5), 1e-4),
    "medianBlur": Operation(lambda i: cv2.medianBlur(i.grey, 5)),
    "bilateralFilter": Operation(lambda i: cv2.bilateralFilter(i.grey, 5, 30, 3), 1),
    "filter2D": Operation(lambda i: cv2.filter2D(i.real, -1, np.arange(9, dtype=np.float32).reshape(3, 3)), 1e-3),
    "Sobel": Operation(lambda i: cv2.Sobel(i.grey, cv2.CV_32F, 1, 0), 1e-3),
    "Laplacian": Operation(lambda i: cv2.Laplacian(i.grey, cv2.CV_32F, ksize=5), 1e-2),
    "erode": Operation(lambda i: cv2.erode(i.grey, CROSS)),
    "morphologyEx": Operation(lambda i: cv2.morphologyEx(i.colour, cv2.MORPH_GRADIENT, CROSS)),
    "threshold": Operation(lambda i: cv2.threshold(i.grey, 100, 255, cv2.THRESH_TOZERO)[1]),
    "resize_linear": Operation(lambda i: cv2.resize(i.colour, (300, 150)), 1),
    "resize_area": Operation(lambda i: cv2.resize(i.colour, (100, 70), interpolation=cv2.INTER_AREA), 1),
    "warpAffine": Operation(lambda i: cv2.warpAffine(i.colour, TURN, SIZE), 4, 0.005),
    "warpPerspective": Operation(
        lambda i: cv2.warpPerspective(i.grey, np.vstack([TURN, [1e-4, 0, 1]]), SIZE), 4, 0.005
    ),
    "remap": Operation(lambda i: cv2.remap(i.grey, i.map_x, i.map_y, cv2.INTER_NEAREST)),
    "pyrDown": Operation(lambda i: cv2.pyrDown(i.colour), 1),
    "pyrUp": Operation(lambda i: cv2.pyrUp(i.grey), 1),
    "integral": Operation(lambda i: cv2.integral(i.grey)),
    "equalizeHist": Operation(lambda i: cv2.equalizeHist(i.grey), 1),
    "CLAHE": Operation(lambda i: cv2.createCLAHE().apply(i.grey), 1),
    "Canny": Operation(lambda i: cv2.Canny(i.grey, 50, 150), 0, 0.005),
    "cornerHarris": Operation(lambda i: cv2.cornerHarris(i.grey, 3, 3, 0.04), 1e-5),
    "matchTemplate": Operation(lambda i: cv2.matchTemplate(i.grey, i.patch, cv2.TM_CCORR_NORMED), 1e-3),
    "fastNlMeansDenoising": Operation(lambda i: cv2.fastNlMeansDenoising(i.grey, None, 10, 5, 9), 1),
    "goodFeaturesToTrack": Operation(lambda i: mark(host(cv2.goodFeaturesToTrack(i.grey, 50, 0.05, 5))), 0, 1e-4),
    "FAST": Operation(lambda i: mark([point.pt for point in cv2.FastFeatureDetector_create(10, False).detect(i.grey)])),
    "ORB": Operation(lambda i: mark([point.pt for point in cv2.ORB_create(100, nlevels=1).detect(i.grey)]), 0, 2e-4),
    "BFMatcher": Operation(matches),
    "Farneback": Operation(
        lambda i: cv2.calcOpticalFlowFarneback(i.grey, i.moved, None, 0.5, 2, 13, 2, 5, 1.1, 0), 0.1, 0.02
    ),
    "PyrLK": Operation(track, 0.1),
    "MOG2": Operation(lambda i: background(cv2.createBackgroundSubtractorMOG2(), i), 0, 0.001),
    "dnn": Operation(network, 1e-4),
}


def check(operation: Operation) -> None:
    cv2.ocl.setUseOpenCL(False)
    expected = np.asarray(operation.compute(Inputs(lambda array: array)), np.float64)
    cv2.ocl.setUseOpenCL(True)
    found = np.asarray(host(operation.compute(Inputs(cv2.UMat))), np.float64)
    assert expected.any() and found.shape == expected.shape
    wrong = ~(np.abs(found - expected) <= operation.tolerance)
    assert wrong.mean() <= operation.outliers, f"{wrong.sum()} values differ, by up to {np.abs(found - expected).max()}"


if __name__ == "__main__":
    check(OPERATIONS[sys.argv[1]])
