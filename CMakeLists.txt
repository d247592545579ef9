cmake_minimum_required(VERSION 3.22)
project(Cairn VERSION 0.1.0 LANGUAGES C CXX)
